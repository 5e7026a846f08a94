"""Proven bounds on the error of anybody's values, policy or f."""

from lpsolve.verification.bounds import certify
from lpsolve.verification.results import FolderVerification, Verification

__all__ = ["FolderVerification", "Verification", "certify"]
