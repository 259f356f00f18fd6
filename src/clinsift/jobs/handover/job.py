"""The handover job."""

from importlib.resources import files

from clinsift.io.decoding import ResultType
from clinsift.jobs.handover import learning
from clinsift.jobs.handover.evaluation import compare
from clinsift.jobs.handover.extractor import Extractor
from clinsift.jobs.handover.form import Form
from clinsift.jobs.handover.formats import files as formats
from clinsift.jobs.handover.outputs import OUTPUTS
from clinsift.jobs.handover.records import Handover, HandoverForm
from clinsift.jobs.handover.review.rows import shown_only
from clinsift.jobs.handover.review.sheet import HandoverSheet
from clinsift.jobs.job import ADAPTING, Inputs, Job, Learning

JOB: Job[Extractor] = Job(
    ResultType("handover", HandoverForm, annotated=Handover, read_form=Form.from_plain),
    OUTPUTS,
    Learning(
        built_in=files(__package__) / "data",
        settings=dict.fromkeys((*learning.methods, ADAPTING), ("form",)),
        to_parts=Extractor.to_parts,
        restore=Extractor.from_parts,
        standardise=learning.standardise,
        train=learning.train,
        adapt=learning.adapt,
        compare=compare,
        headlines=("fields",),
        error_tables=("fields",),
        kept_settings=lambda extractor: {"form": extractor.form},
    ),
    inputs=Inputs(formats.read_documents, options=("speech_model", "download")),
    gold=formats,
    sheet=HandoverSheet,
    for_review=shown_only,
)
