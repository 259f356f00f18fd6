"""Extraction on a Spark DataFrame. Needs the `spark` extra."""

from importlib.util import find_spec

if not find_spec("pyspark"):
    raise ImportError("clinsift.spark needs PySpark. Install clinsift with its spark extra: pip install '.[spark]'")

from clinsift.spark.frames import extract

__all__ = ["extract"]
