"""natasha's NER over a table of notes. Run by medications_speed.py; prints characters per second."""

import csv
import sys
import time
from pathlib import Path

from natasha import NewsEmbedding, NewsNERTagger

with Path(sys.argv[1]).open(encoding="utf-8", newline="") as file:
    texts = [row["text"] for row in csv.DictReader(file) if row["text"].strip()]
tagger = NewsNERTagger(NewsEmbedding())
start = time.process_time()
found = sum(len(markup.spans) for markup in tagger.map(texts))
print(sum(map(len, texts)) / (time.process_time() - start))
