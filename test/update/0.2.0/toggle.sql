-- Commits changes to scores, tie-breaks and boards. A second run undoes them.
UPDATE sprint SET points = points # 64 WHERE id < '10000000-0000-0000-0000-000000000000';
UPDATE league SET tries = -tries, season = 3 - season WHERE id % 40 = 0;
