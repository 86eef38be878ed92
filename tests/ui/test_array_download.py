"""The format that the Download page preselects for an embedding can hold its release."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairviz.data.reading.roles import Grouping, Roles
from fairviz.data.uploads import Upload
from tests.samples import finished_run, small_spec
from tests.ui.test_pages import after_its_jobs, labelled, visit

pytestmark = pytest.mark.plumbing


@pytest.mark.parametrize(("carried", "suffix"), [((), ".npy"), (("id",), ".npz")])
def test_the_preselected_format_works(tmp_path, carried, suffix):
    ids = [str(2**63 + 7 * n) for n in range(240)]
    sexes = np.random.default_rng(1).choice(["f", "m"], 240)
    np.save(tmp_path / "v.npy", np.random.default_rng(0).normal(size=(240, 3)).astype("f4"))
    pd.DataFrame({"id": ids, "sex": sexes}).to_csv(tmp_path / "g.csv", index=False)
    source = Upload.add(tmp_path / "v.npy", groups=tmp_path / "g.csv").source
    spec, roles = small_spec(tmp_path), Roles(protected=(Grouping("sex"),), carried=carried)
    run = finished_run(replace(spec, data=replace(spec.data, source=source, roles=roles)))
    page = visit("Download", run=run.id)
    assert labelled(page.radio, "Format").value == suffix
    labelled(page.button, "Prepare the file").click().run()
    after_its_jobs(page)
    (path,) = run.folder.glob(f"exports/*{suffix}")
    if carried:
        with np.load(path) as stored:
            vectors = stored["column"]
            assert stored["id"].tolist() == ids
    else:
        vectors = np.load(path)
    assert (vectors.shape, vectors.dtype) == ((240, 3), np.float32)
