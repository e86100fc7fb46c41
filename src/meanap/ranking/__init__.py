"""Ranked lists against relevance judgments: search, RAG and recommendation."""
