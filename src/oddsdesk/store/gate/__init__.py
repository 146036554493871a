"""Proposals, approvers and the audit log."""
