"""Print the seconds and effective draws of Bambi's fit: python bambi_fit.py FILE FORMULA"""

import sys
import time

import arviz
import bambi
import pandas as pd

gaps = pd.read_csv(sys.argv[1], dtype={"workload": str, "hardware": str})
start = time.perf_counter()
settings = {"chains": 4, "random_seed": 0, "progressbar": False}
idata = bambi.Model(sys.argv[2], gaps).fit(inference_method="nutpie", **settings)
ess = float(arviz.ess(idata, var_names=["Intercept"])["Intercept"])
print(bambi.__version__, time.perf_counter() - start, ess)
