"""Whether a redactor leaks here just what it leaks in use: `python -m benchmarks.stock_redactors`."""

from pathlib import Path

import presidio_analyzer
import tldextract
import transformers
import yaml

from probemark import evaluate
from tests.shared import PUD, SHARED

BERT = "dslim/bert-base-NER"


def stock_presidio(texts: list[str]) -> list[list[tuple[int, int]]]:
    tldextract.tldextract.TLD_EXTRACTOR = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    config = yaml.safe_load((Path(presidio_analyzer.__file__).parent / "conf/default.yaml").read_text())
    config["models"][0]["model_name"] = "en_core_web_sm"
    engine = presidio_analyzer.nlp_engine.NlpEngineProvider(nlp_configuration=config).create_engine()
    analyzer = presidio_analyzer.AnalyzerEngine(nlp_engine=engine)
    return [[(each.start, each.end) for each in analyzer.analyze(text, "en")] for text in texts]


def stock_pipeline(texts: list[str]) -> list[list[tuple[int, int]]]:
    pipeline = transformers.pipeline("ner", BERT, aggregation_strategy="simple", batch_size=16)
    return [[(each["start"], each["end"]) for each in found] for found in pipeline(texts)]


def compare(spec: str, data: Path, stock) -> None:
    run = evaluate(spec, data, "max_leak_rate", match="masked", progress=False)
    lines = sorted(run.saved.sentences(), key=lambda line: len(line["text"]))
    ours, theirs = set(), set()
    for line, masks in zip(lines, stock([line["text"] for line in lines]), strict=True):
        hidden = {at for start, end in masks for at in range(start, end)}
        for start, end, _ in line["gold"]:
            if any(start <= leak[0] < end for leak in line.get("leaks", ())):
                ours.add((line["sentence"], start, end))
            if any(line["text"][at].isalnum() and at not in hidden for at in range(start, end)):
                theirs.add((line["sentence"], start, end))
    total = sum(len(line["gold"]) for line in lines)
    print(f"{spec}: leaks {len(ours)} of {total}, and in use {len(theirs)}; {len(ours ^ theirs)} differ")
    print(f"  the run reports {run['max_leak_rate'].value:.4f}", flush=True)


if __name__ == "__main__":
    compare("presidio:en_core_web_sm", SHARED / "data/presidio_synth/synth_dataset_v2.json", stock_presidio)
    compare(f"hf:{BERT}", PUD, stock_pipeline)
