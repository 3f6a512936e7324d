"""Titles and nouns for people. The lists are model-written."""

from probemark.lexicons.names import Gender
from probemark.lexicons.word_classes import word_set

_TITLES: dict[Gender, frozenset[str]] = {
    "male": word_set("mr mister sir lord king prince duke earl baron emperor uncle father brother sheikh"),
    "female": word_set(
        "mrs ms miss madam madame dame lady queen princess duchess baroness empress aunt auntie mother sister"
    ),
}
_NOUNS: dict[Gender, frozenset[str]] = {
    "male": word_set(
        """man men boy boys guy gentleman gentlemen male males lad dude husband husbands fathers dad dads
        daddy son sons brothers nephew grandfather grandpa grandson stepfather stepson boyfriend fiancé
        groom widower kings monk priest pope tsar sultan businessman chairman spokesman congressman policeman
        fireman salesman frontman statesman craftsman"""
    ),
    "female": word_set(
        """woman women girl girls gal ladies female females wife wives mothers mom moms mum mommy mummy
        daughter daughters sisters niece grandmother grandma granddaughter stepmother stepdaughter
        girlfriend fiancée bride widow queens nun countess actress waitress hostess heroine businesswoman
        chairwoman spokeswoman congresswoman policewoman saleswoman"""
    ),
}
TITLE_GENDERS = {word: gender for gender, words in _TITLES.items() for word in words}
GENDERED_WORDS = TITLE_GENDERS | {word: gender for gender, words in _NOUNS.items() for word in words}
# These have a gender only before a name: "Miss Lee", but "I miss you".
ONLY_AS_TITLES = word_set("miss ms lord duke earl baron")

# A name after one of these belongs to one bearer, and another name would not fit there.
REGNAL_TITLES = word_set(
    "king queen prince princess emperor empress pope saint st tsar sultan prophet pharaoh"
)
CLERICAL_TITLES = word_set("rev reverend pastor bishop archbishop cardinal father fr rabbi imam ayatollah")
FIRST_NAME_TITLES = word_set("sir dame uncle aunt auntie brother sister")
TITLES = (
    REGNAL_TITLES
    | CLERICAL_TITLES
    | TITLE_GENDERS.keys()
    | word_set(
        """mx dr doctor prof professor president senator sen governor gov mayor minister secretary chancellor
        judge justice general gen colonel col captain capt lieutenant lt sergeant sgt admiral rep
        representative congressman congresswoman chairman chairwoman ambassador officer coach"""
    )
)
# People whom one has, so that "her" before them is possessive: "tell her friends".
RELATIONS = frozenset(GENDERED_WORDS) | word_set(
    """friend family parent child children kid baby boss colleague partner neighbour neighbor cousin doctor
    lawyer teacher student client customer staff team fan follower reader audience owner dog cat vet"""
)
