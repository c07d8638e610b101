-- Another program lands Parquet files in a folder for each day.
CREATE NAMESPACE IF NOT EXISTS shop;
INSERT OVERWRITE DIRECTORY '${home}/landing/day=2026-03-01' USING parquet
  SELECT /*+ COALESCE(1) */ * FROM VALUES (1L, 'tea'), (2L, 'milk') AS sales (id, item);

-- One call creates the table from the files and their folders, and registers them where they are.
CALL system.register_files('shop.sales', '${home}/landing');

-- The next day's file calls the column ID, and has one more.
INSERT OVERWRITE DIRECTORY '${home}/landing/day=2026-03-02' USING parquet
  SELECT 3L AS ID, 'jam' AS item, 'web' AS channel;

-- Every file is checked first. The error names the file, the column and the way out.
-- refused
CALL system.register_files('shop.sales', '${home}/landing');
CALL system.register_files('shop.sales', '${home}/landing', extra_columns => 'add');
SELECT * FROM shop.sales ORDER BY id;

-- After a compaction the table no longer names those files. Its ledger does, so no row doubles.
CALL system.rewrite_data_files(table => 'shop.sales', options => map('rewrite-all', 'true'));
CALL system.register_files('shop.sales', '${home}/landing');
SELECT count(*) FROM shop.sales;
