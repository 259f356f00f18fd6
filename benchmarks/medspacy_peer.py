"""medspaCy set up for the same job: sentences, a matcher with our drug names, ConText and sections.

Run by medications_speed.py as:  medspacy_peer.py NAMES_FILE NOTE...   Prints the seconds spent on the notes.
"""

import sys
import time
from pathlib import Path

import medspacy
from loguru import logger
from medspacy.target_matcher import TargetRule

logger.remove()
nlp = medspacy.load(
    medspacy_enable=["medspacy_pyrush", "medspacy_target_matcher", "medspacy_context", "medspacy_sectionizer"]
)
names = Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()
nlp.get_pipe("medspacy_target_matcher").add([TargetRule(name, "DRUG") for name in names])
texts = [Path(path).read_text(encoding="utf-8") for path in sys.argv[2:]]
start = time.process_time()
found = sum(len(document.ents) for document in nlp.pipe(texts))
print(time.process_time() - start, found)
