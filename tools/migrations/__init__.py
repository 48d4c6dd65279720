"""The only code that knows what earlier releases stored. Every other reader gets the shapes of today.

Run folders have had two formats. A site profile and a batch's sign-in name no format, so each reading migrates them.
It does so for an evaluation's results too. All other stored files are in their first format.
"""

from .checkpoints import StoredState
from .outcomes import suite_of, with_rightly_impossible, with_session_list
from .run_folder import read_patterns, with_moves

__all__ = ["StoredState", "read_patterns", "suite_of", "with_moves", "with_rightly_impossible", "with_session_list"]
