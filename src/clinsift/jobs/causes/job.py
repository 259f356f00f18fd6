"""The causes job."""

from importlib.resources import files

from clinsift.io.decoding import ResultType
from clinsift.jobs.causes.adapting import adapt
from clinsift.jobs.causes.evaluation import compare, standardise
from clinsift.jobs.causes.extractor import Extractor
from clinsift.jobs.causes.formats import files as formats
from clinsift.jobs.causes.formats.cepidc import companions
from clinsift.jobs.causes.formats.certificates import certificates_from_lines
from clinsift.jobs.causes.formats.columns import CERTIFICATE_COLUMNS
from clinsift.jobs.causes.formats.importers import import_dictionary, import_tables
from clinsift.jobs.causes.language import LANGUAGES, language_of
from clinsift.jobs.causes.outputs import OUTPUTS
from clinsift.jobs.causes.records import CodedCertificate
from clinsift.jobs.causes.review.sheet import CauseSheet
from clinsift.jobs.causes.training import train
from clinsift.jobs.job import ADAPTING, Inputs, Job, Learning

_PHRASES = ("reference", "observed", "borrowed")

JOB: Job[Extractor] = Job(
    ResultType("causes", CodedCertificate),
    OUTPUTS,
    Learning(
        built_in=files(__package__) / "data",
        settings={"default": _PHRASES, "naive-bayes": (*_PHRASES, "selection", "keep", "smoothing"), ADAPTING: ()},
        to_parts=Extractor.to_parts,
        restore=Extractor.from_parts,
        standardise=standardise,
        train=train,
        adapt=adapt,
        compare=compare,
        headlines=("codes by line", "underlying"),  # these checks list the errors, with both sets of codes
        overrides="Sure codes that were replaced or deleted",
    ),
    languages=LANGUAGES,
    tell_language=language_of,
    knows_words=Extractor.knows_words,
    inputs=Inputs(formats.read_documents, certificates_from_lines, columns=CERTIFICATE_COLUMNS, companions=companions),
    gold=formats,
    sheet=CauseSheet,
    term_importers={
        "icd10": import_dictionary,
        "causal": lambda path, lang, **options: import_tables(path, **options),
    },
)
