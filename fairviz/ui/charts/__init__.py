"""Figures and images. Nothing here imports Streamlit."""
