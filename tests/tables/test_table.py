from datetime import UTC, datetime

import pytest

from tipstaff.config.errors import InputError
from tipstaff.tables import table as module
from tipstaff.tables.table import Column, read_table
from tipstaff.tables.values import moments, numbers, shares

COLUMNS = [Column("task_id", "task"), Column("value"), Column("note", required=False)]


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, COLUMNS)

    return read


@pytest.fixture
def column(read):
    return lambda *cells: read("task;value\n" + "".join(f"t;{cell}\n" for cell in cells))


@pytest.mark.parametrize(
    "content",
    [
        "task_id,value\né,1.5\nb,\n",
        "\ufefftask_id,value\r\né,1.5\r\nb,\r\n",
        "task_id,value\ré,1.5\rb",
        "task_id\tvalue\né\t1.5\nb\t\n".encode("utf-16"),
        "sep=;\nVALUE;other;Task ID\n1,5;x;e\u0301\n;;b\n",
        'Results, May\n\n task , value ,\n" é ", "1,5",\n,,\n\n task , value ,\nb,N/A,\n',
        "task|value\né|$1.50\nb|-\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    table = read(content)
    assert (table.texts("task_id"), numbers(table, "value")) == (["é", "b"], [1.5, None])
    assert table.texts("note", "none") == ["none", "none"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row"),
        ("Title\ntask,worth\na,1\n", "row 2: the header lacks `value`"),
        ("task,value,Value\na,1,2\n", "two columns are headed `value`"),
        ("task,value\na,1\nb,0,5\n", "row 3: it has more cells"),
        ('task,value\n"a\nb",1\n"c,2\nd,3\n', "row 4: a quote is out of place"),
        ("task,value\na,1\né,2\n".encode("cp1252"), "row 3: this is not UTF-8"),
        ("task,value\na,1\n\n,2\n", "row 4: `task_id` is blank"),
    ],
)
def test_a_fault_is_named_with_its_row(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content).texts("task_id")


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_BYTES"])
def test_a_table_past_a_limit_is_refused(column, monkeypatch, limit):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(InputError, match="over the limit"):
        column(1, 2, 3)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,250", "0,5"], [1.25, 0.5]),
        (["1,250", "0.5"], [1250, 0.5]),
        (["1.250", "3"], [1.25, 3]),
        (["1.234,5", "1,234.5", "1\u00a0234,5", "1'234.5"], [1234.5] * 4),
        (["1,5E-03", "2 USD", ".5"], [0.0015, 2, 0.5]),
    ],
)
def test_the_column_decides_what_a_mark_means(column, cells, values):
    assert numbers(column(*cells), "value") == values


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["3", "1,250"], "could be 1250 or 1.25"),
        (["0,5", "1.250"], "could be 1.25 or 1250"),
        (["1", "€2"], "not a number"),
        (["1", "inf"], "not a number"),
        (["1", "1e999"], "not between"),
        (["1", "-1"], "not between"),
    ],
)
def test_a_doubtful_number_is_not_guessed(column, cells, message):
    with pytest.raises(InputError, match=f"row 3: .*{message}"):
        numbers(column(*cells), "value", low=0)


def test_results_may_be_words_shares_or_percentages(column):
    assert shares(column("TRUE", "no", "Pass", "0,25", "50 %", "1.0", "1,000", ""), "value") == [
        1,
        0,
        1,
        0.25,
        0.5,
        1,
        1,
        None,
    ]
    with pytest.raises(InputError, match="row 2: `value` is '85'"):
        shares(column("85"), "value")


def test_the_column_decides_the_order_of_a_date(column):
    third_of_april = datetime(2026, 4, 3, tzinfo=UTC)
    for cells in (["2026-04-03"], ["2026/4/3"], ["3.4.2026"], ["03/04/2026", "13/04/2026"], ["4/3/2026", "4/13/2026"]):
        assert moments(column(*cells), "value")[0] == third_of_april
    with pytest.raises(InputError, match="the day or the month"):
        moments(column("03/04/2026"), "value")
