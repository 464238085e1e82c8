from . import usher as usher
from .analyses.benchmark.result import Benchmark as Benchmark
from .analyses.benchmark.validate import benchmark_scores as benchmark_scores
from .analyses.combined import Combined as Combined
from .analyses.combined import combine as combine
from .analyses.evidence.result import EvidenceThresholds as EvidenceThresholds
from .analyses.evidence.thresholds import evidence_thresholds as evidence_thresholds
from .analyses.many.result import ManyValidation as ManyValidation
from .analyses.many.validate import many_report as many_report
from .analyses.many.validate import validate_many as validate_many
from .analyses.mechanism.coherence import biological_coherence_score as biological_coherence_score
from .analyses.mechanism.coherence import biological_coherence_summary as biological_coherence_summary
from .analyses.mechanism.coherence import effect_weighted_biological_coherence as effect_weighted_biological_coherence
from .analyses.mechanism.coherence import (
    severity_effect_weighted_biological_coherence as severity_effect_weighted_biological_coherence,
)
from .analyses.mechanism.coherence import (
    severity_weighted_biological_coherence as severity_weighted_biological_coherence,
)
from .analyses.mechanism.coherence_report import CoherenceReport as CoherenceReport
from .analyses.mechanism.coherence_report import coherence_report as coherence_report
from .analyses.mechanism.counterfactual import Intervention as Intervention
from .analyses.mechanism.counterfactual import counterfactual_tests as counterfactual_tests
from .analyses.mechanism.counterfactual import intervention_conformity as intervention_conformity
from .analyses.mechanism.expectations import ExpectationReport as ExpectationReport
from .analyses.mechanism.expectations import check_expectations as check_expectations
from .analyses.mechanism.expectations import expectation_report as expectation_report
from .analyses.mechanism.hrti import HRTIGroups as HRTIGroups
from .analyses.mechanism.hrti import HRTIResult as HRTIResult
from .analyses.mechanism.hrti import human_relevance_transfer_index as human_relevance_transfer_index
from .analyses.mechanism.pathways import PathwayReport as PathwayReport
from .analyses.mechanism.pathways import pathway_attribution_consistency as pathway_attribution_consistency
from .analyses.mechanism.pathways import pathway_report as pathway_report
from .analyses.model.result import ModelValidation as ModelValidation
from .analyses.model.validate import validate_model as validate_model
from .analyses.ranking.compare import compare_rankings as compare_rankings
from .analyses.ranking.result import RankingComparison as RankingComparison
from .analyses.ranking.result import RankingValidation as RankingValidation
from .analyses.ranking.validate import validate_ranking as validate_ranking
from .analyses.sets.result import SetScores as SetScores
from .analyses.sets.score import score_sets as score_sets
from .base.errors import CalibrankError as CalibrankError
from .base.errors import CalibrankWarning as CalibrankWarning
from .base.errors import ColumnNotFoundError as ColumnNotFoundError
from .base.errors import InputError as InputError
from .base.errors import MissingDependencyError as MissingDependencyError
from .base.results import Estimate as Estimate
from .base.results import Finding as Finding
from .base.results import Interval as Interval
from .data.genes.aliases import AliasTable as AliasTable
from .data.genes.builtin import BUILTIN_NAMES as BUILTIN_NAMES
from .data.genes.builtin import builtin_set as builtin_set
from .data.genes.files import read_gene_set as read_gene_set
from .data.genes.sets import GeneSet as GeneSet
from .metrics.auc import AucInterval as AucInterval
from .metrics.auc import roc_auc as roc_auc
from .metrics.auc import roc_auc_interval as roc_auc_interval
from .metrics.auc_comparison import AucComparison as AucComparison
from .metrics.auc_comparison import compare_auc as compare_auc
from .metrics.average_precision import average_precision as average_precision
from .metrics.brier import brier_score as brier_score
from .metrics.calibration import calibration_curve as calibration_curve
from .metrics.calibration import calibration_metrics as calibration_metrics
from .metrics.calibration_error import expected_calibration_error as expected_calibration_error
from .metrics.predictive import predictive_metrics as predictive_metrics
from .metrics.rank import rank as rank
from .metrics.ranks import percent_rank as percent_rank
from .metrics.ranks import recall_at_k as recall_at_k
from .resampling.bootstrap import bootstrap_metrics as bootstrap_metrics
from .sources.files import open_file as open_file

__version__: str
