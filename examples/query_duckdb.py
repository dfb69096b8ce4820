"""How many oysters are labelled at each range, and in what water. Needs `pip install duckdb`.

python examples/query_duckdb.py DATASET
"""

import sys
from pathlib import Path

import duckdb

QUERY = """
SELECT split, colour, floor(range * 2) / 2 AS from_metres, count(*) AS oysters, round(avg(in_coco::int), 2) AS kept
FROM read_parquet($labels) JOIN read_parquet($frames) USING (image_id)
WHERE category = 'oyster'
GROUP BY ALL ORDER BY ALL
"""

root = Path(sys.argv[1])
tables = {"labels": str(root / "annotations.parquet"), "frames": str(root / "frames.parquet")}
print(duckdb.execute(QUERY, tables).df().to_string(index=False))
