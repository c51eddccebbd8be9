import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import mercer

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

WEIGHTS = {
    f"check_sample_weight_equivalence_on_{form}_data": "gamma='scale' ignores weights, and the "
    "check is far tighter than the solver's tolerance"
    for form in ("dense", "sparse")
}
# scikit-learn's own counterparts fail each of these too.
EXPECTED_FAILURES = {
    mercer.SVC: WEIGHTS,
    mercer.SVR: WEIGHTS,
    mercer.NuSVR: WEIGHTS,
    mercer.OneClassSVM: WEIGHTS,
    mercer.KernelKMeans: WEIGHTS,
    mercer.KernelLogisticRegression: WEIGHTS,
    mercer.NuSVC: WEIGHTS | {"check_class_weight_classifiers": "its weights make nu infeasible"},
}


# A weight divides a sample's noise. Repeating the sample would also tell that there is no noise.
EXPECTED_FAILURES[mercer.GaussianProcess] = dict.fromkeys(WEIGHTS, "a weight is not a count")


@parametrize_with_checks(
    [
        *(estimator() for estimator in EXPECTED_FAILURES),
        mercer.AutoClassifier(),
        mercer.AutoRegressor(),
        mercer.KernelRidge(),
        mercer.GaussianProcessRegressor(),
        mercer.GaussianProcessClassifier(),
        mercer.KernelPCA(),
        mercer.KernelSpectralClustering(),
        mercer.KernelCCA(n_components=1),
        mercer.KernelICA(n_components=2, n_init=1),
        mercer.Nystroem(),
        mercer.RandomFourierFeatures(),
        mercer.SVC(kernel=mercer.kernels.rbf() + 0.5 * mercer.kernels.linear()),
    ],
    expected_failed_checks=lambda estimator: EXPECTED_FAILURES.get(type(estimator), {}),
)
def test_estimator(estimator, check):
    check(estimator)
