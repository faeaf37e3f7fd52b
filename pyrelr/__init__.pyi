from . import calibration as calibration
from . import metrics as metrics
from . import plots as plots
from .errors import InputError as InputError
from .errors import PyrelrError as PyrelrError
from .errors import PyrelrWarning as PyrelrWarning
from .tables.frames import read_table as read_table

__version__: str
from . import comparison as comparison
from .model.evidence import Evidence as Evidence
from .model.evidence import EvidenceTable as EvidenceTable
from .model.fitting import fit as fit
from .model.model import Model as Model
from .model.model import load as load
from .rcompat.mvra import MVRA_density as MVRA_density
from .rcompat.mvra import MVRA_normal as MVRA_normal
from .rcompat.mvra import calculate_h_opt as calculate_h_opt
from .rcompat.mvra import calculate_UC as calculate_UC
from .rcompat.mvra import minu as minu
from .rcompat.mvra import y1_y2_means as y1_y2_means
from .validation.result import Validation as Validation
from .validation.validating import validate as validate
