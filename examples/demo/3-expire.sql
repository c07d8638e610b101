-- A table of prices that is overwritten on every load. The first load is tagged for an audit.
CREATE NAMESPACE IF NOT EXISTS shop;
CREATE TABLE shop.prices (item STRING, cents INT) USING iceberg;
INSERT OVERWRITE shop.prices VALUES ('tea', 300);
ALTER TABLE shop.prices CREATE TAG audit;
INSERT OVERWRITE shop.prices VALUES ('tea', 320);
INSERT OVERWRITE shop.prices VALUES ('tea', 340);
INSERT OVERWRITE shop.prices VALUES ('tea', 350);

-- A call that could break running queries is refused.
-- refused
CALL system.expire_by_policy('shop.prices', map('max-age', '1h'));

-- A policy is stored with the table or its namespace. This one keeps only the last two loads, so
-- that the demo need not wait; a real one would say '7d'.
ALTER TABLE shop.prices SET TBLPROPERTIES ('retention.max-age' = '0s', 'retention.min-snapshots' = '2');

-- Every snapshot has its reasons, and its cost.
CALL system.explain_retention('shop.prices');

-- A dry run gives the counts and bytes that the real run then frees. A note says what the tag keeps.
CALL system.expire_by_policy('shop.prices', dry_run => true);
CALL system.expire_by_policy('shop.prices');
SELECT * FROM shop.prices VERSION AS OF 'audit';

-- Under a hold nothing expires, even with force.
ALTER TABLE shop.prices SET TBLPROPERTIES ('retention.hold' = 'case 12');
CALL system.expire_by_policy('shop.prices', map('min-snapshots', '1'), force => true);
