import pytest

from probemark.data import Sentence
from probemark.data.language import identify


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Anna wohnt nicht in der Stadt und ist mit dem Zug gefahren.", "de"),
        ("Marie habite à Paris avec son frère.", "fr"),
        ("El presidente llegó ayer a Madrid para hablar con los ministros de la crisis.", "es"),
        ("我在北京工作很久", "zh"),
        ("去北京", "zh"),
        ("東京に行きました", "ja"),
        ("Иван уехал в Москву", "ru"),
        ("דוד נסע לירושלים אתמול בערב עם המשפחה שלו", "he"),
        ("Van Halen in Los Angeles", "en"),
        ("lol omg @juan_carlos u r sooo l8 #vamos http://t.co/xyz 😂", "en"),
        ("We saw 北京 today \x00\x1b\x85\ufffe", "en"),
        ("12 34", "en"),
        (
            "Jörg Weiß jweiss@example.de Ute Groß ugross@example.de Kai Süß ksuess@b.de Eva Roß eross@b.de",
            "en",
        ),
        ("refund requested, card declined, please call back tomorrow", "en"),
    ],
)
def test_the_language_is_found(text, code):
    assert identify([Sentence(text)]) == code


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ("en-GB", "en"),
        ("English", "en"),
        ("pt_BR", "pt"),
        ("German", "de"),
        ("zho", "zh"),
        ("ceb", "und"),
        ("ger", "de"),
        ("Greek", "el"),
    ],
)
def test_the_option_outranks_the_text(read, given, code):
    dataset = read("Marie habite à Paris avec son frère.\n", "a.txt", language=given)
    assert dataset.language == dataset.detected["language"] == code
