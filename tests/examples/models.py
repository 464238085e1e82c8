"""Synthetic cohorts with repeated visits and with sampled controls."""

import numpy as np
import pandas as pd

random = np.random.default_rng(0)
people = pd.DataFrame({"patient": range(4000), "risk": random.beta(1, 15, 4000)})
people["event"] = random.random(4000) < people.risk
pd.concat([people[:500]] * 3).to_csv("visits.csv", index=False)
sampled = people[people.event | (people.patient % 20 == 0)]
sampled.assign(weight=np.where(sampled.event, 1, 20)).to_csv("case_control.csv", index=False)
