-- Someone drops a table, and its files stay behind.
CREATE NAMESPACE IF NOT EXISTS prod;
CREATE TABLE prod.leads USING iceberg AS SELECT 'ada@example.com' AS email;
DROP TABLE prod.leads;

-- One call is the nightly job for the whole catalog.
CALL system.expire_by_policy('lake.**', exclude => 'calve.*');

-- The owner sees every table, and the dropped one too.
CALL system.explain_tables('prod.**');

-- The log has every call of this demo that could change a table.
SELECT procedure, outcome, count(DISTINCT run_id) AS runs, count(path) AS files
FROM calve.runs LEFT JOIN calve.runs_files USING (run_id) GROUP BY ALL ORDER BY ALL;
