-- A production table, and a namespace to test in.
CREATE NAMESPACE IF NOT EXISTS prod;
CREATE NAMESPACE IF NOT EXISTS test;
CREATE TABLE prod.orders (id BIGINT, item STRING) USING iceberg;
INSERT INTO prod.orders VALUES (1, 'tea'), (2, 'milk'), (3, 'bread');

-- The copy shares the data files, and pins them on the source with a tag.
CALL system.snapshot_table('prod.orders', 'test.orders_snap');

-- It is a table of its own: a write to it never shows in production.
INSERT INTO test.orders_snap VALUES (4, 'only in the copy');
SELECT * FROM prod.orders ORDER BY id;

-- Production is overwritten, and Iceberg's own expiry removes all the history that it may.
INSERT OVERWRITE prod.orders VALUES (9, 'coffee');
CALL system.expire_snapshots(table => 'prod.orders', older_than => TIMESTAMP '2100-01-01 00:00:00');

-- The copy still reads as it did.
SELECT * FROM test.orders_snap ORDER BY id;

-- What the copy costs production, and a purge that would destroy it.
CALL system.list_snapshot_tables('prod.orders');
-- refused
DROP TABLE prod.orders PURGE;

-- Dropping the copy deletes only its own files, and releases the pin.
CALL system.drop_snapshot_table('test.orders_snap');
