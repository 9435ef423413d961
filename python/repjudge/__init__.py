"""Grades language models' answers, and says how far each grade can be trusted."""

import os
from typing import TYPE_CHECKING

from repjudge import _core
from repjudge.cluster import RayScorer as RayScorer
from repjudge.errors import Error as Error
from repjudge.errors import GateError as GateError
from repjudge.errors import InputError as InputError
from repjudge.errors import ModelError as ModelError
from repjudge.errors import RemoteError as RemoteError
from repjudge.errors import SystemFailure as SystemFailure
from repjudge.errors import UnscoredWarning as UnscoredWarning
from repjudge.errors import UsageError as UsageError
from repjudge.probe import Probe as Probe
from repjudge.rewards import trl_reward as trl_reward
from repjudge.rewards import verl_reward as verl_reward
from repjudge.verbs import VERBS, function_of
from repjudge.verbs import Result as Result
from repjudge.verbs import run as run

__version__ = _core.version

_core.set_plugin_folder(os.fsencode(os.path.dirname(_core.__file__)))

if TYPE_CHECKING:
    from repjudge._signatures import *  # noqa: F403
else:
    globals().update({name: function_of(verb) for name, verb in VERBS.items()})
