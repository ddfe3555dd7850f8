"""The comparators: classical policies, batched across seeds."""
