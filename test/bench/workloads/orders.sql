-- Fills, indexes, joins and aggregates two tables in memory.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, amount REAL, note TEXT);
INSERT INTO customers SELECT value, 'customer ' || value, value % 97 FROM generate_series(1, 50000);
INSERT INTO orders
    SELECT value, value * 7919 % 50000 + 1, value * 31 % 1000 / 7.0, printf('%08x', value * 2654435761 % 4294967296)
    FROM generate_series(1, 1200000);
CREATE INDEX orders_by_customer ON orders (customer);
SELECT region, count(*), round(avg(amount), 2) FROM orders JOIN customers ON customer = customers.id
    GROUP BY region ORDER BY 3 DESC, 1 LIMIT 3;
SELECT count(DISTINCT substr(note, 1, 5)) FROM orders WHERE note LIKE '%a%';
SELECT round(max(running)) FROM (SELECT sum(amount) OVER (PARTITION BY customer ORDER BY id) AS running FROM orders);
UPDATE orders SET amount = amount * 1.1 WHERE customer % 3 = 0;
SELECT round(sum(amount)) FROM orders;
