"""The parts of the speed benchmark: its models and rows, the engines it compares, and its report."""

import os

# Here, so that it is set before any module of this package can import a peer.
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", NNCF_CI="1", ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
