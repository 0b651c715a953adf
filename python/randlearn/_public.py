"""The names of the package."""

from . import datasets
from ._auto import AutoClassifier, AutoRegressor
from ._convolution import ConvolutionClassifier, ConvolutionFeatures, ConvolutionRegressor
from ._echo import ESNClassifier, ESNRegressor, R2SPClassifier, R2SPRegressor
from ._elm import ELMClassifier, ELMRegressor
from ._ensemble import EnsembleELMClassifier, EnsembleELMRegressor
from ._export import to_onnx
from ._features import RandomFeatures
from ._files import fit_files
from ._forecaster import Forecaster
from ._growing import GrowingELMClassifier, GrowingELMRegressor
from ._kernel import arcsine_kernel
from ._liquid import LSMClassifier, LSMRegressor
from ._load import load
from ._options import FitWarning
from ._panel import PanelForecaster
from ._projection import RandomProjection, randomized_svd
from ._pruned import PrunedELMClassifier, PrunedELMRegressor
from ._svm import ELMSVC, ELMSVR
from ._trees import TreeESNClassifier, TreeESNRegressor

__all__ = [
    "ELMSVC",
    "ELMSVR",
    "AutoClassifier",
    "AutoRegressor",
    "ConvolutionClassifier",
    "ConvolutionFeatures",
    "ConvolutionRegressor",
    "ELMClassifier",
    "ELMRegressor",
    "ESNClassifier",
    "ESNRegressor",
    "EnsembleELMClassifier",
    "EnsembleELMRegressor",
    "FitWarning",
    "Forecaster",
    "GrowingELMClassifier",
    "GrowingELMRegressor",
    "LSMClassifier",
    "LSMRegressor",
    "PanelForecaster",
    "PrunedELMClassifier",
    "PrunedELMRegressor",
    "R2SPClassifier",
    "R2SPRegressor",
    "RandomFeatures",
    "RandomProjection",
    "TreeESNClassifier",
    "TreeESNRegressor",
    "arcsine_kernel",
    "datasets",
    "fit_files",
    "load",
    "randomized_svd",
    "to_onnx",
]
