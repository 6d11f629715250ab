import numpy as np
import pandas as pd
from saddlegym.scenarios.results.spreadsheet import column_types, read_csv, write_csv


def test_every_float_and_text_of_a_long_table_comes_back_exactly(tmp_path):
    values = np.frombuffer(np.random.default_rng(0).bytes(8 * 20_000)).copy()
    values[:8] = 0, 1, np.inf, -np.inf, np.nan, 5e-324, 1e-5, 1e16
    names = np.resize(['a "b",\nc', "=1", "é", "007", ""], len(values))
    steps = pd.array(np.resize([1, None], len(values)), "Int64")
    frame = pd.DataFrame({"name": names, "value": values, "step": steps})
    write_csv(frame, tmp_path / "table.csv")
    back = read_csv(tmp_path / "table.csv", column_types(frame))
    pd.testing.assert_frame_equal(back, frame, check_exact=True)
