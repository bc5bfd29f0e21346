"""Multi-view registration of tagged and cine MRI by kNN α joint entropy."""
