"""Stores proposals, approvers and the audit log."""
