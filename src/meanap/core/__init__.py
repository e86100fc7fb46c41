"""What every task shares: precision-recall curves, results, tables and errors."""
