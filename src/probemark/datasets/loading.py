from probemark.datasets.collector import Collector
from probemark.datasets.conll import read_conll
from probemark.datasets.options import ReadOptions
from probemark.files import read_text


def load(source, options=ReadOptions()):
    out = Collector(str(source), options)
    read_conll(read_text(source), out)
    return out.finish()
