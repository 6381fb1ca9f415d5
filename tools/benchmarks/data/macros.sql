-- What every data set's recipe may use. r(i, k) is the k-th random number of row i, for k below 1009.
CREATE MACRO r(i, k) AS (hash(i::BIGINT * 1009 + k + seed() * 1000000000000) >> 2)::BIGINT;
CREATE MACRO pick(list, i, k) AS list[1 + r(i, k) % len(list)];
CREATE MACRO money(cents) AS (cents::DECIMAL(18, 0) * 0.01)::DECIMAL(15, 2);
CREATE MACRO user_name(number) AS 'user-' || r(number, 2) % 10000000000;
CREATE MACRO purchases(count, part) AS TABLE SELECT i AS event_id, 'user-' || r(i, 1) % 1000000 AS user_id,
  TIMESTAMP '2024-01-01' + to_seconds(r(i, 2) % 15000000) AS ts, pick(['view', 'click', 'buy', 'refund'], i, 3) AS kind,
  r(i, 4) % 100000 AS amount, pick(['gift, wrapped', 'Lieferung für Köln', 'no note', 'call first'], i, 5) AS note
  FROM range(part * count, (part + 1) * count) t(i);
