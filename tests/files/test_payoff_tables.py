import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saddlegym.envs import load_game
from saddlegym.envs.files import numerals, source

PAYOFF = [[3, -1.5, 2000], [-2, 0.25, 3]]


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("2,-1\n-1,1\n", (None, None)),
        ("L,R\n2,-1\n-1,1\n", (None, ("L", "R"))),
        ("U,2,-1\nD,-1,1\n", (("U", "D"), None)),
        (",L,R\nU,2,-1\nD,-1,1\n", (("U", "D"), ("L", "R"))),
        ("row\\column,L,R\nU,2,-1\nD,-1,1\n", (("U", "D"), ("L", "R"))),
        ("L,R\nU,2,-1\nD,-1,1\n", (("U", "D"), ("L", "R"))),
        (",0,1\n0,2,-1\n1,-1,1\n", (("0", "1"), ("0", "1"))),
        (",5,25\n2020,2,-1\n2021,-1,1\n", (("2020", "2021"), ("5", "25"))),
        (",L,R\n10,2,-1\n20,-1,1\n", (("10", "20"), ("L", "R"))),
        (",5,pass\n5,2,-1\npass,-1,1\n", (("5", "pass"), ("5", "pass"))),
        (",3-0,2-1\n3-0,2,-1\n2-1,-1,1\n", (("3-0", "2-1"), ("3-0", "2-1"))),
        ('"V1" "V2"\n"1" 2 -1\n"2" -1 1\n', (("1", "2"), ("V1", "V2"))),
        ('"a;b",2,-1\n"c, ""d""",-1,1\n', (("a;b", 'c, "d"'), None)),
        ("# heads,2,-1\ntails,-1,1\n", (("# heads", "tails"), None)),
        ("e\u0301,2,-1\nb,-1,1\n", (("\u00e9", "b"), None)),
        ("bet/call,2,-1\nbet/fold,-1,1\n", (("bet/call", "bet/fold"), None)),
        (",min,max\nmin,2,-1\nmax,-1,1\n", (("min", "max"), ("min", "max"))),
        ("| | L | R |\n|---|:-:|--:|\n| U | 2 | -1 |\n| D | -1 | 1 |", (("U", "D"), ("L", "R"))),
        ("bid | 5 | 9\n--|--|--\nU | 2 | -1\nD | -1 | 1", (("U", "D"), ("5", "9"))),
        ("#1a,2,-1\n#2a,-1,1\n", (("#1a", "#2a"), None)),
    ],
)
def test_the_first_row_is_a_header_only_if_it_holds_labels(write, bom, text, labels):
    game = load_game(write(bom + text))
    assert game.payoff.tolist() == [[2, -1], [-1, 1]]
    assert game.labels == labels


@pytest.mark.parametrize(
    ("text", "labelled", "plain"),
    [
        ("price,5,10,25\nlow,3,-1.5,2000\nhigh,-2,0.25,3", "both", "rows"),
        ("price;25;10;5\nlow;3;-1,5;2000\nhigh;-2;0,25;3", "both", "rows"),
        ("price,25,5,10\nlow,3,-1.5,2000\nhigh,-2,0.25,3", "both", "rows"),
        ("Year,a,b,c\n2020,3,-1.5,2000\n2021,-2,0.25,3", "both", "columns"),
        ("| bid | a | b | c |\n|--|--|--|--|\n|5|3|-1.5|2000|\n|25|-2|0.25|3|", "both", "columns"),
        ("0,1,2\n3,-1.5,2000\n-2,0.25,3", "columns", "none"),
        ("0.1 3 -1.5 2000\n0.5 -2 0.25 3", "rows", "none"),
        ("0,1,2,4\n1,3,-1.5,2000\n2,-2,0.25,3", "both", "none"),
    ],
)
def test_the_user_says_whether_numbers_like_labels_are_labels(write, text, labelled, plain):
    path = write(text)
    with pytest.raises(ValueError, match=f"If labels, .*{labelled}.*if payoffs, .*{plain}"):
        load_game(path)
    assert load_game(path, labels=labelled).payoff.tolist() == PAYOFF
    whole = load_game(path, labels=plain).payoff
    assert whole.size > 6 and whole[-2:, -3:].tolist() == PAYOFF


@pytest.mark.parametrize("labels", ["none", "rows", "columns", "both"])
def test_labels_reads_back_any_frame(tmp_path, labels):
    rng = np.random.default_rng(0)
    index, header = labels in ("rows", "both"), labels in ("columns", "both")
    for corner in [None, "bid", False] * 10:
        m, n = rng.integers(2, 6, 2)
        names = rng.permutation(9)[:m] - 2, rng.permutation(9)[:n] - 2
        frame = pd.DataFrame(rng.integers(-3, 9, (m, n)), *names)
        frame.to_csv(tmp_path / "a.csv", index=index, header=header, index_label=corner)
        game = load_game(tmp_path / "a.csv", labels=labels)
        assert np.array_equal(game.payoff, frame)
        assert game.labels[0] == (tuple(map(str, names[0])) if index else None)
        assert game.labels[1] == (tuple(map(str, names[1])) if header else None)


def test_labels_is_checked(write):
    with pytest.raises(ValueError, match="did you mean 'columns'"):
        load_game(write("1,2"), labels="column")
    with pytest.raises(ValueError, match=r"not to a \.nfg file"):
        load_game(write("", "a.nfg"), labels="rows")
    with pytest.raises(ValueError, match="'L' is not a number"):
        load_game(write("L,R\n1,2"), labels="none")


def test_a_loaded_game_is_named_and_solved(write):
    game = load_game(str(write("2,-1\n-1,1", "Duel.CSV")))
    assert game.name == "Duel"
    assert game.solve().payoffs == pytest.approx((0.2, -0.2))


@pytest.mark.parametrize(
    "text",
    [
        "3;-1.5;2000\r\n-2;0.25;3\r\n",
        "3\t-1.5\t2000\r-2\t0.25\t3",
        "3 | -1.5 | 2000\n-2 | .25 | +3",
        "   3  -1.5 2e3\n  -2  0.25   3.  \n",
        "3,\t-1.5,\t2000\n-2,\t0.25,\t3",
        "3;-1,5;2000\n-2;0,25;3",
        "3;-1,5;2.000\n-2;0,25;3",
        "3;-1,5;2\u00a0000,0\n-2;0,25;3",
        '3,"-1,5",2000\n-2,"0,25",3',
        '"3", "-1.5", "2,000"\n"-2", "0.25", "3"',
        "3,−3/2,2000\n−2,1/4,3",
        "\n3,-1.5,2000,\n,,,\n  \n-2,0.25,3,\n,,,\n",
        ",,,\n,3,-1.5,2000\n,-2,0.25,3",
        "My game,,\n3,-1.5,2000\n-2,0.25,3",
        "# saved in 2026, by a script\n3,-1.5,2000\n-2,0.25,3",
        "```csv\n３,－１．５,2000\n-2,0.25,3\n```",
        "Bid 1 or 2\t3\t-1,5\t2000\nBid 3 or 4\t-2\t0,25\t3",
        "| | a | b | c |\n|--|--|--|--|\n| Bid 1 | 3 | -1.5 | 2000 |\n| Bid 2 | -2 | .25 | 3 |",
        "sep=;\n3;-1.5;2000\n-2;0.25;3",
        "Duel, final\nVersion,2\n\n,Left,Middle,Right\nUp,3,-1.5,2000\nDown,-2,0.25,3",
        "Duel, final\nUp;3;-1,5;2000\nDown;-2;0,25;3",
        ",,Player B,\n,Left,Middle,Right\nUp,3,-1.5,2000\nDown,-2,0.25,3",
    ],
)
def test_files_as_people_save_them(write, text):
    assert load_game(write(text)).payoff.tolist() == PAYOFF


@pytest.mark.parametrize(
    ("text", "payoff"),
    [
        ("7", [[7]]),
        ("1,2,3", [[1, 2, 3]]),
        ("1.125\n2", [[1.125], [2]]),
        ("1,2\n3,4", [[1, 2], [3, 4]]),
        ("0,1\n1,0", [[0, 1], [1, 0]]),
        ("1.125,2\n3,4", [[1.125, 2], [3, 4]]),
        ("1,5;-2,5", [[1.5, -2.5]]),
        ("1,5;-2,5\n0,5;3,5", [[1.5, -2.5], [0.5, 3.5]]),
        ("0,5;-0,5\n-0,5;0,5", [[0.5, -0.5], [-0.5, 0.5]]),
        ("1,1;2,2\n3,3;4,4", [[1.1, 2.2], [3.3, 4.4]]),
        ('"1,5","0,05"\n"2,5","3,5"', [[1.5, 0.05], [2.5, 3.5]]),
        ("a,-1,0,1\nb,1,-2,3\nc,0,1,-1", [[-1, 0, 1], [1, -2, 3], [0, 1, -1]]),
        ("a,.5,.7,.2\nb,.3,.5,.6\nc,1,0,1", [[0.5, 0.7, 0.2], [0.3, 0.5, 0.6], [1, 0, 1]]),
        ("L,R\n1,2\n3,4\n5,6", [[1, 2], [3, 4], [5, 6]]),
        ("1,2\n\n-1,-2", [[1, 2], [-1, -2]]),
        ("2,1\n\n3,0\n\n4,5\n\n6,7\n\n", [[2, 1], [3, 0], [4, 5], [6, 7]]),
        ("2,1\n3,0\n\n4,5", [[2, 1], [3, 0], [4, 5]]),
        ("3,2,1\n2,0,1\n1,2,0", [[3, 2, 1], [2, 0, 1], [1, 2, 0]]),
        ("1/2,1/4\n3/4,0.5", [[0.5, 0.25], [0.75, 0.5]]),
        (",Diff,Sum\nDiff,1,-1\nSum,-1,1", [[1, -1], [-1, 1]]),
        ("a,1\nb,3\n\nc,4\nd,6", [[1], [3], [4], [6]]),
        ("1,0,0,0\n0,1,0,0\n\n0,0,1,0\n0,0,0,2", np.diag([1, 1, 1, 2]).tolist()),
        (",low,high,max\nU,3,-1,3\nD,-2,4,0", [[3, -1, 3], [-2, 4, 0]]),
        (",good,bad,average\nU,3,-1,1\nD,-2,4,0", [[3, -1, 1], [-2, 4, 0]]),
    ],
)
def test_payoffs_that_only_resemble_something_else(write, text, payoff):
    assert load_game(write(text)).payoff.tolist() == payoff


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "file.csv: the file is empty"),
        ("a,b\n", "no payoffs"),
        ("1,2\n3,4,5\n6,7,8", "ragged: it spans columns 1 to 3, but row 1 spans 1 to 2"),
        ("1,2,3\n\n4,5", "ragged: .* row 3 spans 1 to 2"),
        ("1,2\n3,", "row 2, column 2: the value is missing"),
        (",5\n7,2", "row 1, column 1: the value is missing"),
        ("NA,NA\n1,2", "row 1, column 1: 'NA' marks a missing value"),
        ("inf,1\n-inf,2", "'inf' is not finite"),
        ("1,1e999\n1,2", "'1e999' is not finite"),
        ("(1),2\n(3),4", r"'\(1\)' is not a number"),
        ("2x,-1\n-1,1", "row 1, column 1: '2x' is not a number"),
        ("1,1_0\n1,2", "'1_0' is not a number"),
        ("1,1/0\n1,2", "'1/0' is not a number"),
        ("1,2;\n3,4;", "'2;' is not a number"),
        (',L,R\nU,"1,-1","0,0"', "row 2, column 2.*the row player's payoff"),
        ('1,"2\n3,4', "row 1: check its quotation marks"),
        ("1.234;2\n3;4", "row 1: '1.234' may have decimals.*1.2340 or as 1234"),
        ('1,2\n3,"1,234"', "row 2: '1,234' may have decimals"),
        ("0,5;2\n3;0.5", "row 2, column 2: '0.5' does not use the file's decimal mark"),
        ("L,R,\n2,-1,U\n-1,1,D", "row 1 names 2 columns, but the table has 3"),
        ("Duel, final\n\nbid,5,9\nU,2,-1\nD,-1,1", "row 1 names 2 columns.*if it is a title"),
        ("L,R\n1,5,2,5\n3,5,4,5", "row 1 names 2 columns, but the table has 4"),
        ("Rock,,\nPaper,1,2\nScissors,3,4", "row 1 has a label but no payoffs"),
        ("U,2,-1\nD,-1,1\nTotal,1,0", "last row is marked 'Total'"),
        (",5,9\nU,2,-1\nD,-1,1\nTotal,6,9", "last row is marked 'Total'"),
        ("L,R,Sum\n2,-1,1\n-1,1,0", "last column is marked 'Sum'"),
        (',L,R\nU,"1,0","0,1"\nD,"0,1","1,0"', "'1,0' may be pairs of payoffs"),
        ('"3,1","0,5"\n"2,0","1,7"', "may be pairs"),
        ("3/1,1/2\n2/2,4/0", "'3/1' may be pairs"),
        (",L,R\nU,1/-1,0/0\nD,−2 / 2,0.5/3", "may be pairs"),
        ("1/2,1/4\n3/4,1/3", "may be pairs"),
        (",a,b,c\na,,1,2\nb,3,,4\nc,5,6,\n,,,,,,.", "row 2, column 2: the value is missing"),
        ("x,a,b,c\na,,1,2\nb,3,,4\nc,5,6,\n.", "row 2, column 2: the value is missing"),
        (",a,b\na,1,2\nb,3,4\n,,,,,.", r"row 4 spans 6 to 6 and ends in '\.'"),
        (",L,R\nU,2,-1\nD,-1,1\n,1,0", "row 3 of the payoffs has no label"),
        (",1,-1\n-1,0,1\n1,-1,0", "row 1, column 1: the value is missing"),
        ("bid,a,b,c\n25,1,-2,3\n5,0,1,-1\n10,2,0,1", r"column of numbers \(25, 5, 10\) may hold"),
        ("bid,25,5,10\n25,1,-2,3\n5,0,1,-1\n10,2,0,1", "'bid' is not a number.*--labels"),
        ("bid,5,9\n5,2,-1\n9,-1,1", "'bid' is not a number.*--labels"),
        ("Duel, final\n\n0,1\n2,-1\n-1,1", "delete the title above it"),
        ("U,1.00,0.33\nD,0.50,0.33\nSum,1.50,0.67", "last row is marked 'Sum'"),
        ("3,3;0,5\n5,0;1,1", "may be pairs"),
        ("3,2;0,0\n0,0;2,3", "may be pairs"),
        ("\tL\tR\nU\t7,3\t2,8\nD\t4,6\t9,1", "may be pairs"),
        ("7/3, 2/8\n4/6, 9/1", "may be pairs"),
        ("1,2\n3,0\n\n-1,-2\n-3,0", "row 4 may begin a second matrix"),
        ("L,R\n\n1,2\n\n3,0\n\n\n5,1\n\n2,2", "row 8 may begin a second matrix"),
        ("1,2,3,4\n3,0,1,1\n\n-1,-2,-3,-4\n-3,0,-1,-1", "second matrix"),
        ("U,1,2\nD,3,0\n\nU,-1,-2\nD,-3,0", "second matrix"),
        (",L,M,R,Average\nU,3,-1,0,0.67\nD,-2,4,2,1.33", "last column is marked 'Average'"),
        (",L,R,Total,Mean\nU,3,-1,2,1\nD,-2,8,6,3", "last column is marked 'Mean'"),
        ("L,R,min\n3,-1,-1\n-2,4,-2", "last column is marked 'min'"),
        (",L,R,Row min\nU,3,-1,-1\nD,-2,4,-2\nColumn max,3,4,0", "row is marked 'Column max'"),
        ("1,2\n3,4".encode("utf-16"), "not UTF-8"),
    ],
)
def test_faulty_or_ambiguous_files_are_refused(write, text, message):
    with pytest.raises(ValueError, match=message):
        load_game(write(text))


@pytest.mark.parametrize("shape", [(2, 2), (3, 7), (70, 2)])
@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), (";", ","), ("\t", "."), ("\t", ",")])
def test_what_pandas_and_numpy_write_is_read_to_the_last_bit(tmp_path, shape, sep, decimal):
    rng = np.random.default_rng(0)
    payoff = rng.normal(size=shape) * 10.0 ** rng.integers(-9, 9, shape)
    pd.DataFrame(payoff).to_csv(tmp_path / "a.tsv", sep=sep, decimal=decimal)
    np.savetxt(tmp_path / "b.txt", payoff, header="made by a script")
    assert np.array_equal(load_game(tmp_path / "a.tsv").payoff, payoff)
    assert np.array_equal(load_game(tmp_path / "b.txt").payoff, payoff)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("0123.,-+e_", min_size=1, max_size=6), st.sampled_from(".,"))
def test_the_fast_way_to_read_numbers_agrees_with_the_careful_one(cell, mark):
    if (fast := numerals.plain_numbers([cell], mark)) is not None:
        assert fast == [numerals.to_number(cell, mark)]


def test_size_limits(write, monkeypatch):
    monkeypatch.setattr(source, "MAX_PAYOFFS", 3)
    with pytest.raises(ValueError, match="2 by 2 strategies is over the limit"):
        load_game(write("1,2\n3,4"))
    monkeypatch.setattr(source, "MAX_TEXT_BYTES", 6)
    with pytest.raises(ValueError, match="has 7 bytes; the limit"):
        load_game(write("1,2\n3,4"))


def test_unknown_and_absent_files(write, tmp_path):
    with pytest.raises(ValueError, match=r"must end in \.csv"):
        load_game(write("1,2", "game.xlsx"))
    with pytest.raises(FileNotFoundError):
        load_game(tmp_path / "absent.csv")
