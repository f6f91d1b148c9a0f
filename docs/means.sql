-- The figures of `distbli compare --table configs`, in DuckDB. A test runs this file.
WITH results AS (
    SELECT *, CASE
        WHEN status = 'error' AND count(p_at_1) OVER (PARTITION BY src, tgt) > 0 THEN 0
        ELSE p_at_1 END AS score
    FROM 'OUT/results/*.parquet'
), directions AS (
    SELECT config_id, avg(score) AS score,
        count(*) OVER (PARTITION BY src, tgt)
            = (SELECT count(DISTINCT config_id) FROM results WHERE score IS NOT NULL) AS is_shared
    FROM results WHERE score IS NOT NULL GROUP BY config_id, src, tgt
), means AS (
    SELECT config_id, count(*) AS scored, avg(score) AS mean,
        count(*) FILTER (is_shared) AS shared, avg(score) FILTER (is_shared) AS shared_mean
    FROM directions GROUP BY config_id
), counts AS (
    SELECT config_id, count(DISTINCT (src, tgt)) AS pairs, count(DISTINCT seed) AS seeds,
        avg((status = 'aligned')::INT) AS aligned, count(*) FILTER (status = 'error') AS errors
    FROM results GROUP BY config_id
)
SELECT * FROM counts LEFT JOIN means USING (config_id) ORDER BY shared_mean DESC
