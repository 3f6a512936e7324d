"""Does the sign-off of a redactor hold? Alignment, planted values, stand-ins, and Presidio.

python -m benchmarks.redaction [PART ...] [--seeds 3] [--shared ../shared] [--peer PYTHON]

The parts are alignment, values, standins and presidio. `--peer` is a Python with the packages that
benchmarks/redaction_validity.py names.
"""

import argparse
import json
import re
import resource
import subprocess
import time
from collections import Counter
from pathlib import Path
from random import Random

import phonenumbers
from faker import Faker

import probemark
from benchmarks.standins import redaction as standins
from benchmarks.standins.gold import GOLD
from probemark import data as datasets
from probemark.tasks.redaction.formats import COMMON, LOOK_ALIKE, load_formats
from probemark.text import Span
from probemark.text.alignment import hidden_spans
from probemark.text.masks import Mask

PRESIDIO = "data/presidio_synth/synth_dataset_v2.json"
LOCALES = re.findall(
    r"\w+",
    "en_US en_GB en_CA en_AU en_NZ en_IE en_IN de_DE de_AT de_CH fr_FR nl_BE nl_NL es_ES pt_PT it_IT pl_PL "
    "cs_CZ sv_SE no_NO da_DK fi_FI ro_RO hr_HR el_GR tr_TR pt_BR es_CL es_MX zh_CN ja_JP zu_ZA",
)
# The rows of reference/pii-formats.md that leak in half their cases or more, and our format for each.
LEAKING = {
    "card": "Visa, slashes=slashes; Visa, NBSP=nbsp; Visa, tabs=tabs; Visa, pairs=pairs; "
    "19 digits, spaces=19_digits",
    "iban": "DE dots=dots; DE NBSP=nbsp; DE double spaces=double_spaces; DE line break=line_break; "
    "DE space after country=space_after_country; DE one digit wrong=wrong_digit; DE glued to IBAN=glued",
    "phone": "US line break=line_break; US 7 digits=seven_digits; US glued to tel=glued; US in words=words; "
    "ES mobile, national=mobile_ES; PL mobile, national=mobile_PL",
    "email": "spaces round @=spaces_round_at; space after @=space_after_at; at / dot=at_dot; "
    "[at]=square_brackets; (at)=round_brackets; typo .con=wrong_ending; comma for dot=comma_for_dot; "
    "no TLD=no_ending; space before .com=space_before_dot; line break after @=line_break; "
    "%40=percent_encoded; internal .local=internal; no space after full stop=run_on",
    "name": "US UPPER=upper; US first only, lower=first_only_lower",
}


def styles():
    faker = Faker()
    faker.seed_instance(7)
    fakes = {"PERSON": faker.name, "LOCATION": faker.city, "DATE_TIME": faker.date, "URL": faker.url}
    fakes |= {"ORGANIZATION": faker.company, "EMAIL_ADDRESS": faker.email, "PHONE_NUMBER": faker.phone_number}
    fakes |= {"CREDIT_CARD": faker.credit_card_number, "IBAN_CODE": faker.iban, "US_SSN": faker.ssn}
    return {
        "tags": standins.tag,
        "stars": lambda value, _: "*" * len(value),
        "deletion": lambda value, _: "",
        "one surrogate": lambda value, _: "Jordan Avery",
        "surrogates of the same shape": standins.scrambled,
        "Faker's surrogates of the same type": lambda value, label: fakes.get(label, faker.word)(),
    }


def evaluate(model, data=None, tests=None, **options):
    return probemark.evaluate(
        model, data, tests, notify=lambda _: None, progress=False, cache=False, **options
    )


def alignment(options):
    """Through whole runs, on Presidio's saved spans."""
    path = options.shared / PRESIDIO
    sentences = datasets.load(path).sentences
    answers = json.loads((options.shared / "golden/presidio_leaks.json").read_bytes())["answers"]
    spans = {
        s.text: [Span(*each[:3]) for each in answer] for s, answer in zip(sentences, answers, strict=True)
    }

    def leaked(model):
        run = evaluate(model, path, ["max_leak_rate"], task="redaction")
        lines = list(run.saved.lines("sentences.jsonl"))
        inside = {
            (line["sentence"], *gold)
            for line in lines
            for gold in line["gold"]
            if any(gold[0] <= a < gold[1] and label == gold[2] for a, _, label in line.get("leaks", ()))
        }
        return inside, run["max_leak_rate"]

    truth, row = leaked(lambda texts: [spans[text] for text in texts])
    for name, style in styles().items():
        found, own = leaked(lambda texts, style=style: [standins.written(t, spans[t], style) for t in texts])
        differ = len(found ^ truth) + own.details["count"] - len(found)
        print(f"  {name}: {1 - differ / row.n:.2%} of {row.n:,} agree ({len(truth - found)} missed)")
    for words in (5_000, 50_000):
        text, all_spans, rng = "", [], Random(0)
        while text.count(" ") < words:
            part = rng.choice(sentences).text
            all_spans += [
                Span(start + len(text), end + len(text), label) for start, end, label in spans[part]
            ]
            text += part + " "
        outputs = {name: standins.written(text, all_spans, style) for name, style in styles().items()}
        outputs["shuffled"] = " ".join(rng.sample(each := outputs["tags"].split(), len(each)))
        for name, output in outputs.items():
            started = time.process_time()
            mask = Mask(text, hidden_spans(text, output))
            seconds, shown = time.process_time() - started, sum(bool(mask.leaks(*x[:2])) for x in all_spans)
            print(f"  {words:,} words, {name}: {seconds:.2f} s; {shown} of {len(all_spans):,} masks leak")


def values(options):
    formats = [each for each in load_formats(["all"], LOCALES) if each.type != LOOK_ALIKE]
    one = [each for each in load_formats(["all"], ["en_US", "en_GB"]) if each.type != LOOK_ALIKE]
    print(
        f"  {len({each.type for each in formats})} types; formats: {len(one)} English, {len(formats)} in all"
    )
    countries = {(each.type, each.name[-2:]) for each in formats if re.search("_[A-Z]{2}$", each.name)}
    print(f"  countries: {dict(Counter(kind for kind, _ in countries))}")
    made = [(x, x.make(Random(f"{x.id} {n}"))) for x in formats if x.kind == COMMON for n in range(50)]
    verdicts = Counter()
    for each, value in made:
        if each.type == "phone" and (len(each.locales) == 1 or each.name == "e164"):
            number = phonenumbers.parse(value, each.locales[0][-2:])
            verdicts[each.id, phonenumbers.is_valid_number(number), "phonenumbers (which made them)"] += 1
    if options.peer:
        script, pairs = (
            Path(__file__).with_name("redaction_validity.py"),
            [(x.id, value) for x, value in made],
        )
        done = subprocess.run(
            [options.peer, script], input=json.dumps(pairs), text=True, stdout=subprocess.PIPE, check=True
        )
        verdicts.update({(each, ok, "the peers"): count for each, ok, count in json.loads(done.stdout)})
    for judge in dict.fromkeys(key[2] for key in verdicts):
        own = [
            (each, ok, count) for (each, ok, by), count in verdicts.items() if by == judge and ok is not None
        ]
        refused = {each: count for each, ok, count in own if not ok}
        print(f"  {judge}: {sum(count for *_, count in own):,} values checked, refused: {refused or 'none'}")


def stand_ins(options):
    path = options.shared / PRESIDIO
    sentences = datasets.load(path).sentences
    settings = {
        "no data": {"task": "redaction"},
        "unlabelled": {"task": "redaction", "data": [sentence.text for sentence in sentences[:300]]},
        "labelled": {"task": "redaction", "data": path},
        "--match masked": {"match": "masked", "data": path},
    }
    sound = {name: (model, None) for name, model in standins.SOUND.items()}
    plans = [
        (name, *each, "no data") for name, each in (sound | standins.REPORTED | standins.EVASIONS).items()
    ]
    plans += [
        (name, *each, "unlabelled") for name, each in ({"tags": sound["tags"]} | standins.REPORTED).items()
    ]
    extra = (lambda texts: [standins.with_extra(text) for text in texts], None)
    labelled = {"spans": sound["spans"], "spans, with 9% extra": extra} | standins.ON_LABELS
    plans += [(name, *sound[name], "labelled") for name in ("tags", "masks 9% extra")]
    plans += [(name, *each, how) for how in ("labelled", "--match masked") for name, each in labelled.items()]
    for name, model, pattern, how in plans:
        if not re.search(options.only, f"{name}, {how}"):
            continue
        verdicts, named = Counter(), 0
        for seed in range(options.seeds):
            with standins.knowing_values():
                GOLD.update((sentence.text, sentence.entities) for sentence in sentences)
                run = evaluate(model, seed=seed, **settings[how])
            first = run.findings[0].summary if run.findings else ""
            verdicts[run.verdict] += 1
            named += bool(pattern and re.search(pattern, first))
        told = f", named first in {named}" if pattern else " (sound)"
        print(f"  {name}, {how}: {dict(verdicts)}{told}\n      {first[:200]}", flush=True)


def presidio(options):
    def cpu():
        return sum(
            sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        )

    before, started = cpu(), time.perf_counter()
    run = evaluate(options.model, task="redaction")
    print(
        f"  default suite: {cpu() - before:.0f} s of CPU, {time.perf_counter() - started:.0f} s of wall time"
    )
    print(f"  {run.saved.run.requests.sent:,} calls. {run['pii_audit'].summary}")
    other = evaluate(
        options.model, None, ["pii_audit"], task="redaction", plant="phone", locales="es_ES,pl_PL"
    )
    rates = {
        row.group: row.value for each in (other, run) for row in each.results if row.metric == "leak_rate"
    }
    ours = {
        (kind, a): f"{kind}/{b}"
        for kind, text in LEAKING.items()
        for a, b in (x.split("=") for x in text.split("; "))
    }
    table = (options.shared / "reference/pii-formats.md").read_text("utf-8")
    rows = re.findall(r"^\| (\w+) \| (.+?) \| .* \| (\d+)/20 \| \d+/20 \|$", table, re.MULTILINE)
    found = {ours[kind, name]: rates[ours[kind, name]] for kind, name, leaks in rows if int(leaks) >= 10}
    for least in (0.05, 0.49):
        missed = [name for name, rate in found.items() if rate <= least]
        print(f"  of {len(found)} formats, {len(found) - len(missed)} leak over {least:.0%}; not {missed}")


def main():
    parts = {"alignment": alignment, "values": values, "standins": stand_ins, "presidio": presidio}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", default="", help="a pattern for the stand-ins' names")
    parser.add_argument("--model", default="presidio:en_core_web_sm")
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--peer")
    options = parser.parse_args()
    for part in options.parts:
        print(part, flush=True)
        parts[part](options)


if __name__ == "__main__":
    main()
