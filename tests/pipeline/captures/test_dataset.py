from pathlib import Path

import pytest

from pipeline.captures.dataset import Dataset
from pipeline.errors import BadInput

HEADER = "capture,landmark,x,y\n"


@pytest.fixture
def open_with(tmp_path):
    for name in "ada/02", "ada/01", "ada/03", "bo li/01", "bo li/02":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.range.png").touch()

    def open_with(files, probes=None):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode())
        return Dataset.open(tmp_path, probes)

    return open_with


def test_by_default_each_first_capture_enrols_and_the_others_probe_alone(open_with):
    dataset = open_with({})
    assert dataset.gallery == ["ada/01", "bo li/01"]
    assert dataset.attempts == [("ada/02",), ("ada/03",), ("bo li/02",)]
    assert dataset.landmarks == dataset.expressions == {}


def test_lists_read_as_people_type_them(open_with):
    probes = '# two frames\r\nada\\01,  ada/02.range.png\r\n\r\nbo li/01 \r\n"bo li/01"\t"bo li/02"'
    dataset = open_with({"gallery.txt": "\ufeffada/03\r\n", "probes.txt": probes})
    assert dataset.gallery == ["ada/03"]
    assert dataset.attempts == [("ada/01", "ada/02"), ("bo li/01",), ("bo li/01", "bo li/02")]


def test_named_list_replaces_the_probes(open_with):
    assert open_with({"probes.txt": "ada/02", "few.txt": "ada/03"}, Path("few.txt")).attempts == [("ada/03",)]
    with pytest.raises(BadInput, match=r"gone\.txt cannot be read"):
        open_with({}, Path("gone.txt"))


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "ada/01,nose_tip,40.5,41\n",
        "\ufeffLabels, second pass\r\n\r\nCapture;Landmark;X;Y;\r\nada/01;Nose_Tip;40,5;41;\r\n;;;;\r\n",
        'y\tx\tnote\tlandmark\tcapture\n41\t 40.5 \tblurred\t"nose_tip"\tada/01\n\t\t\tnasion\tada/01',
    ],
)
def test_landmarks_read_as_spreadsheets_save_them(open_with, text):
    assert open_with({"landmarks.csv": text}).landmarks == {"ada/01": {"nose_tip": (40.5, 41)}}


def test_expressions_are_by_capture(open_with):
    assert open_with({"expressions.csv": "capture,expression\nada/01,Smile\nada/02,"}).expressions == {
        "ada/01": "smile"
    }


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("gallery.txt", "ada/01\nAda/02", "line 2: the dataset has no capture 'Ada/02'. Did you mean 'ada/02'"),
        ("gallery.txt", "\n", "lists no captures"),
        ("probes.txt", 'ada/02 "bo li/02"', "line 1 names more than one person"),
        ("landmarks.csv", "ada/01,nose_tip,1,2", "lacks its header"),
        ("landmarks.csv", HEADER + "ada/01,chin,1,2", "line 2: 'chin' is not a landmark"),
        ("landmarks.csv", HEADER + "ada/01,nasion,nan,2", "line 2: 'nan' is not a position"),
        ("landmarks.csv", HEADER + "ada/01,nasion,1", "line 2: '' is not a position"),
        ("landmarks.csv", HEADER + "ada/01,nasion,1,5,2,5", "line 2 has more cells than the header"),
        ("landmarks.csv", HEADER + "ada/01,nasion,1,2\nada/01,nasion,3,4", "line 3 labels nasion a second time"),
    ],
)
def test_mistake_is_named_with_its_line(open_with, name, text, message):
    with pytest.raises(BadInput, match=message):
        open_with({name: text})


def test_folder_without_people_is_refused(tmp_path):
    with pytest.raises(BadInput, match="is not a dataset"):
        Dataset.open(tmp_path)


def test_real_dataset_is_as_its_source_describes(test_data):
    dataset = Dataset.open(test_data / "kinect-faces", Path("attempts.txt"))
    assert (len(dataset.captures), len(dataset.gallery), len(dataset.attempts)) == (918, 17 * 6, 17 * 8)
    assert {len(labels) for labels in dataset.landmarks.values()} == {9}
