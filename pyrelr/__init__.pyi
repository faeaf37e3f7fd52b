from .errors import InputError as InputError
from .errors import PyrelrError as PyrelrError
from .errors import PyrelrWarning as PyrelrWarning

__version__: str
