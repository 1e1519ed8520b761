"""Files as people save them give the clean file's numbers, or a message that names the cause."""

import numpy as np
import pytest

from widelimit import InputError
from widelimit.files.datasets import Layout, read_points, read_problem

X = [[1.5, -2], [0.25, 3000], [4, 0.001]]


@pytest.fixture
def save(tmp_path):
    def write(content, name="data.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2\n0.25,3000\n4,1e-3",
        "a,b\n1.5,-2\n0.25,3000\n4,0.001\n",
        "\ufeffa,b\r\n1.5,-2\r\n0.25,3000\r\n4,0.001\r\n",
        "a,b\r1.5,-2\r0.25,3000\r4,0.001\r",
        "size, in mm\tb\n1.5\t-2\n0.25\t3000\n4\t0.001\n",
        "a;b\n1,5;-2\n0,25;3000\n4;0,001\n",
        "sep=;\n1.5;-2\n0.25;3000\n4;0.001\n",
        "a|b\n1.5|-2\n0.25|3000\n4|0.001\n",
        "# a b\n  1.5    -2\n 0.25  3000\n    4 0.001\n",
        "# made on 1 May\n1.5,-2\n# a remark\n0.25,3000\n4,0.001\n",
        "Survey of 2024,\n,\na,b\n\n1.5,-2\n , \n0.25,3000\n4,0.001\n\n",
        '"a", "b"\n"1,5", "−2"\n"0,25", "3000"\n"4", "1E-03"\n',
        ",a,b\n0,1.5,-2\n1,0.25,3000\n2,4,0.001\n",
        ",,\n,a,b,\n,1.5,-2,\n,0.25,3000,\n,4,0.001,\n",
    ],
)
def test_one_table_in_many_forms(save, text):
    assert read_points(save(text), Layout()).X.tolist() == X


@pytest.mark.parametrize(
    ("text", "layout", "expected"),
    [
        ("x\n1.5\n2\n", Layout(), [[1.5], [2]]),
        ("1.5,2\n", Layout(), [[1.5, 2]]),
        ("0,1\n5,6\n", Layout(header=True), [[5, 6]]),
        ("0,1\n5,6\n", Layout(header=False), [[0, 1], [5, 6]]),
        ("Title\nid,400\n5,6\n", Layout(header=True), [[5, 6]]),
        ("Title\n5,6\n", Layout(header=False), [[5, 6]]),
        ("Name,a,b\nann,1,2\n", Layout(ignore=["name", "3"]), [[1]]),
        (",".join(["0.12345678901234567"] * 9000), Layout(), [[0.12345678901234567] * 9000]),
    ],
    ids=range(8),
)
def test_layouts(save, text, layout, expected):
    assert read_points(save(text), layout).X.tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n\n3,\n", r"row 4, column 2 \('b'\), is empty"),
        ("a,b\n1,2\n3\n4,5\n", "row 3, column 2 .* is empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 3, column 3, is '5', outside"),
        ("a,b\n1,2\nx,4\n", r"row 3, column 1 \('a'\), is 'x'"),
        ("a,b\nNA,NA\n1,2\n", "row 2, column 1 .* is 'NA'"),
        ("a,b\n1,nan\n", "row 2, column 2 .* is 'nan'"),
        ("a,b\n1,1e999\n", "row 2, column 2 .* is '1e999'"),
        ("a,b\n1,2024_01\n", "row 2, column 2 .* is '2024_01'"),
        ("1,x\n2,3\n", "row 1, column 2, is 'x'.*--header"),
        ("a;b\n1,234;2\n", "row 2, column 1 .* thousands or decimals"),
        ("a;b\n980;15.000\n", "row 2, column 2 .* thousands or decimals"),
        ("#DIV/0!,1\n2,3\n", "row 1, column 1, is '#DIV/0!'"),
        ("a,b\n#1,1\n2,3\n", "row 2, column 1 .* is '#1'"),
        ("a;b\n1,5;1.234\n", "one decimal mark"),
        ("x\n1,5\n2,5\n", "row 1, does not name all 2 columns"),
        ("a,b\nmm,kg\n1,2\n", "rows 1 and 2, both look like headers"),
        ("0,1,2\n5,6,7\n", "--header or --no-header"),
        ('a,b\n1,2\n3,"4\n5,6\n', "row 3, cannot be read"),
        ("a,b\n1,2\nTotal,2\n", "row 3, column 1"),
        ("a,b\n", "no rows of numbers"),
        ("", "no rows of numbers"),
        ("a,b\n1,2\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(save, text, message):
    with pytest.raises(InputError, match=message):
        read_points(save(text), Layout())


def test_numpy_files(tmp_path):
    np.save(tmp_path / "a.npy", np.reshape(X, (3, 1, 2)))
    np.savez(tmp_path / "b.npz", anything=X)
    np.savez(tmp_path / "c.npz", x=X, y=[1, 2, 3])
    np.savez(tmp_path / "d.npz", p=[[0]], q=X)
    for name, array in [("a.npy", None), ("b.npz", None), ("c.npz", None), ("d.npz", "q")]:
        assert read_points(tmp_path / name, Layout(array=array)).X.tolist() == X
    with pytest.raises(InputError, match="--array"):
        read_points(tmp_path / "d.npz", Layout())


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[Trap()]]), "pickled"),
        ([[1, np.nan]], r"nan at index \[0, 1\]"),
        ([[1j]], "complex128"),
        (np.zeros((0, 3)), "no rows"),
    ],
)
def test_bad_arrays(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    np.savez(tmp_path / "a.npz", X=array)
    for name in ("a.npy", "a.npz"):
        with pytest.raises(InputError, match=message):
            read_points(tmp_path / name, Layout())


@pytest.mark.parametrize("name", ["a.npy", "a.npz"])
def test_a_file_cut_anywhere_is_refused(tmp_path, save, name):
    (np.save if name == "a.npy" else np.savez_compressed)(tmp_path / name, X)
    whole = (tmp_path / name).read_bytes()
    for length in range(0, len(whole), 7):
        with pytest.raises(InputError):
            read_points(save(whole[:length], name), Layout())


@pytest.mark.parametrize(
    ("test", "y"),
    [
        ("Kind ;B;A\ncat;2;1\n", ["Cat"]),
        ("1,Cat,2\n", ["Cat"]),
        ("b,note,a\n2,hello,1\n", None),
        ("a,kind,b\n1,,2\n", None),
        ("1,2\n", None),
    ],
)
def test_the_test_file_is_matched_to_the_training_file(save, test, y):
    known, asked = read_problem(save("a,kind,b\n5,Cat,6\n7,dog,8\n"), save(test, "t.csv"), Layout(), ["KIND"], None)
    assert (known.X.tolist(), known.y.tolist(), asked.X.tolist()) == ([[5, 6], [7, 8]], ["Cat", "dog"], [[1, 2]])
    assert (None if asked.y is None else asked.y.tolist()) == y


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        ("a,y\n1,2\n3,oops\n", "a\n1\n", "row 3, column 2 .* is 'oops'"),
        ("a,y\n1,cat\n3,\n", "a\n1\n", "row 3, column 2 .* is empty"),
        ("a,y\n1,cat\n3,Cat\n", "a\n1\n", "'cat' and 'Cat'"),
        ("a,y\n1,2\n", "b,y\n1,2\n", "no column 'a'"),
        ("a,y\n1,2\n", "1,2,4\n", "has 3 columns"),
        ("y\n1\n", "y\n1\n", "no column left"),
    ],
)
def test_bad_problems(save, train, test, message):
    with pytest.raises(InputError, match=message):
        read_problem(save(train), save(test, "t.csv"), Layout(), [], None)


def test_one_archive_holds_both_sets(tmp_path):
    path = tmp_path / "sets.npz"
    np.savez(path, x_train=X, y_train=[1, 2, 1], x_test=X[:1], y_test=[2.0])
    known, asked = read_problem(path, path, Layout(), [], True)
    assert (known.X.tolist(), known.y.tolist(), asked.X.tolist(), asked.y.tolist()) == (
        X,
        ["1", "2", "1"],
        X[:1],
        ["2"],
    )
