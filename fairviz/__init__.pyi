from .censors.bottleneck.censor import NoisyBottleneck as NoisyBottleneck
from .censors.certified_cells import CertifiedCells as CertifiedCells
from .censors.flow.censor import LatentFlow as LatentFlow
from .censors.leace import Leace as Leace
from .censors.prototypes import Prototypes as Prototypes
from .censors.repair.drop_proxies import DropProxies as DropProxies
from .censors.repair.table_repair import TableRepair as TableRepair
from .censors.reversal.domain_adversarial import DomainAdversarial as DomainAdversarial
from .censors.reversal.laftr import Laftr as Laftr
from .censors.reversal.noise_module import NoiseModule as NoiseModule
from .censors.scoring import leakage_scorer as leakage_scorer
from .censors.stacked.alfr import Alfr as Alfr
from .censors.stacked.alfr_ds import AlfrDS as AlfrDS
from .censors.stacked.autoencoder import Autoencoder as Autoencoder
from .censors.vfae import Vfae as Vfae
from .data.builtin.loans import example_table as example_table
from .errors import InputError as InputError
from .errors import ThresholdWarning as ThresholdWarning
from .errors import TrainingError as TrainingError
from .evaluation.auditing import audit as audit
from .evaluation.decision_check import audit_decisions as audit_decisions
from .evaluation.report import AuditReport as AuditReport
from .runs.hiding import hide as hide
from .runs.release.model_file import load as load
from .runs.release.model_file import save as save
from .runs.result import Result as Result

__version__: str
