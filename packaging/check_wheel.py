"""Fits models with an installed wheel, which must take none of its libraries from the system."""

import csv
import re
import sys
from pathlib import Path

from sklearn.datasets import load_digits

import mercer

X, y = load_digits(return_X_y=True)
accuracy = mercer.SVC(C=10, gamma=0.001).fit(X[:1200], y[:1200]).score(X[1200:], y[1200:])
with (Path(__file__).parents[1] / "examples/data/parcels.csv").open() as file:
    parcels = list(csv.DictReader(file))
services = [parcel.pop("service") for parcel in parcels]
table_accuracy = mercer.AutoClassifier().fit(parcels, services).held_out_["accuracy"]
print(f"accuracy {accuracy:.4f} on the digits, and {table_accuracy:.4f} on the table")

LIBRARIES = r"lib(armadillo|openblas|blas|lapack|gfortran|boost|fmt|hwy|tbb|nlopt|utf8proc)"
mapped = {Path(line.split()[-1]) for line in Path("/proc/self/maps").read_text().splitlines()}
loaded = [path for path in mapped if re.match(LIBRARIES, path.name)]
outside = [path for path in loaded if not path.is_relative_to(Path(sys.prefix).resolve())]
if accuracy < 0.96 or table_accuracy < 0.8 or outside or not loaded:
    sys.exit(f"The wheel fails. It loads {len(loaded)} libraries, and from the system {outside}.")
