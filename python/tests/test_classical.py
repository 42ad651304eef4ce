"""scikit-learn's models as skl2onnx exports them, against scikit-learn's labels and onnxruntime's scores."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skl2onnx import to_onnx
from sklearn import ensemble, impute, linear_model, preprocessing, svm, tree
from sklearn.pipeline import make_pipeline

import omlite
import omlite.onnxruntime as ort
from models import floats, one_node, reference

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")

TRAINING, UNSEEN = floats(300, 6), floats(500, 6)
TARGET = TRAINING[:, 0] + TRAINING[:, 1] * TRAINING[:, 2]
LABELS = {
    "two": (TARGET > 0).astype(np.int64),
    "numbers": np.array([7, -2, 40, 3])[np.digitize(TARGET, [-1, 0, 1])],
    "text": np.array(["low", "mid", "hög"])[np.digitize(TARGET, [-0.5, 0.5])],
}
CLASSIFIERS = {
    "forest": lambda: ensemble.RandomForestClassifier(16, random_state=0),
    "boosted": lambda: ensemble.GradientBoostingClassifier(n_estimators=20, random_state=0),
    "tree": lambda: tree.DecisionTreeClassifier(random_state=0),
    "logistic": lambda: linear_model.LogisticRegression(),
    "linear_svm": lambda: svm.LinearSVC(),
    "scaled_svm": lambda: make_pipeline(preprocessing.StandardScaler(), svm.SVC()),
    "svm_probability": lambda: svm.SVC(kernel="poly", probability=True, random_state=0),
}
REGRESSORS = {
    "forest": lambda: ensemble.ExtraTreesRegressor(9, random_state=0),
    "boosted": lambda: ensemble.GradientBoostingRegressor(n_estimators=20, random_state=0),
    "ridge": lambda: make_pipeline(preprocessing.Normalizer("l1"), linear_model.Ridge()),
    "svm": lambda: make_pipeline(preprocessing.Binarizer(threshold=0.2), svm.SVR(kernel="sigmoid")),
}


def assert_same_scores(ours, theirs):
    if isinstance(theirs, list):
        assert [set(row) for row in ours] == [set(row) for row in theirs]
        ours, theirs = ([[row[key] for key in sorted(theirs[0])] for row in rows] for rows in (ours, theirs))
    assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4, strict=True)


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_classifier_gives_its_labels(kind, labels):
    fitted = CLASSIFIERS[kind]().fit(TRAINING, LABELS[labels])
    model = to_onnx(fitted, TRAINING[:1])
    session = ort.InferenceSession(model)
    for rows in UNSEEN[:1], UNSEEN:
        predicted, scores = session.run(None, {"X": rows})
        assert_array_equal(predicted, fitted.predict(rows))
        assert_same_scores(scores, reference(model, {"X": rows})[1])


@pytest.mark.parametrize("kind", REGRESSORS)
def test_a_regressor_gives_its_values(kind):
    fitted = REGRESSORS[kind]().fit(TRAINING, TARGET)
    (values,) = ort.InferenceSession(to_onnx(fitted, TRAINING[:1])).run(None, {"X": UNSEEN})
    assert_allclose(values.ravel(), fitted.predict(UNSEEN), rtol=1e-4, atol=1e-4)


def test_missing_values_and_categories():
    holed = np.where(UNSEEN > 1, np.nan, UNSEEN)
    for step, rows in (
        (impute.SimpleImputer(), holed),
        (preprocessing.OneHotEncoder(sparse_output=False), UNSEEN.astype(np.int64)),
    ):
        model = to_onnx(step.fit(rows), rows[:1])
        assert_allclose(ort.InferenceSession(model).run(None, {"X": rows})[0], step.transform(rows), rtol=1e-6)
    forest = to_onnx(ensemble.RandomForestRegressor(5, random_state=0).fit(holed[:300], TARGET), holed[:1])
    assert_same_scores(ort.InferenceSession(forest).run(None, {"X": holed})[0], reference(forest, {"X": holed})[0])


def test_a_label_encoder_maps_numbers():
    model, feed = one_node(
        "LabelEncoder",
        {"x": np.array([[5, -1], [9, 4]])},
        domain="ai.onnx.ml",
        keys_int64s=[9, 5, -1],
        values_floats=[0.5, 2, 3],
        default_float=-8.0,
    )
    assert_array_equal(ort.InferenceSession(model).run(None, feed)[0], [[2, 3], [0.5, -8]])


def test_text_and_maps_become_tensors_with_their_labels_in_the_metadata():
    fitted = linear_model.LogisticRegression().fit(TRAINING, LABELS["text"])
    model = omlite.compile(to_onnx(fitted, TRAINING[:1]), dim={"X:0": (1, 500)})
    results = omlite.Session(model).run({"X": UNSEEN})
    names = np.array(json.loads(model.metadata["labels.output_label"]))
    assert_array_equal(names[results["output_label"]], fitted.predict(UNSEEN))
    assert_allclose(results["output_probability"], fitted.predict_proba(UNSEEN), atol=1e-5)
    assert any("not a list of maps" in note for note in model.notes)
