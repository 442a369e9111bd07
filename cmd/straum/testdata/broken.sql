CREATE VIEW sales AS
SELECT product count(*) FROM orders;
