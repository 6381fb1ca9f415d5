-- What the recipes of tpch.toml share. A macro that takes k may also use k + 1 and k + 2.
CREATE MACRO scaled(count) AS greatest(4, round(count * scale()))::BIGINT;
CREATE MACRO uniform(low, high, i, k) AS low + r(i, k) % (high - low + 1);
CREATE MACRO numbered(word, number) AS word || '#' || lpad(number::VARCHAR, 9, '0');
CREATE MACRO address(i, k) AS trim(left(to_base64(unhex(sha256(r(i, k)::VARCHAR))), uniform(10, 40, i, k + 1)));
CREATE MACRO phone(nation, i, k) AS
  concat_ws('-', nation + 10, uniform(100, 999, i, k), uniform(100, 999, i, k + 1), uniform(1000, 9999, i, k + 2));

-- Comments are cut from random prose. With 36 words, one order in a hundred mentions "special" and then "requests".
SET VARIABLE vocabulary = string_split('special requests pending packages accounts deposits unusual express regular final ' ||
  'pallets invoices carriers slowly promptly carefully quietly never arrive wait settle travel above along among beside ' ||
  'the the after against sealed, damaged overdue. freight crates remain', ' ');
SET VARIABLE prose = (SELECT list(array_to_string([pick(getvariable('vocabulary'), i, k) FOR k IN range(80)], ' ') ORDER BY i)
  FROM range(8192) t(i));
CREATE MACRO remark(shortest, longest, i, k) AS
  substr(getvariable('prose')[uniform(1, 8192, i, k)], uniform(1, 250, i, k + 1), uniform(shortest, longest, i, k + 2));

SET VARIABLE colours = string_split('almond antique aquamarine azure beige bisque black blanched blue blush brown burlywood ' ||
  'burnished chartreuse chiffon chocolate coral cornflower cornsilk cream cyan dark deep dim dodger drab firebrick floral ' ||
  'forest frosted gainsboro ghost goldenrod green grey honeydew hot indian ivory khaki lace lavender lawn lemon light lime ' ||
  'linen magenta maroon medium metallic midnight mint misty moccasin navajo navy olive orange orchid pale papaya peach peru ' ||
  'pink plum powder puff purple red rose rosy royal saddle salmon sandy seashell sienna sky slate smoke snow spring steel ' ||
  'tan thistle tomato turquoise violet wheat white yellow', ' ');
CREATE MACRO colour(i, k) AS pick(getvariable('colours'), i, k);

CREATE MACRO retail_cents(part) AS 90000 + part // 10 % 20001 + 100 * (part % 1000);
CREATE MACRO supplier_of(part, choice) AS
  (part + choice * (scaled(10000) // 4 + (part - 1) // scaled(10000))) % scaled(10000) + 1;

-- Only 8 of each 32 order keys are used.
CREATE MACRO order_key(o) AS o // 8 * 32 + o % 8 + 1;
CREATE MACRO order_date(o) AS DATE '1992-01-01' + (r(o, 200) % 2406)::INT;
CREATE MACRO as_of() AS DATE '1995-06-17';
-- What an order's status and total follow from.
CREATE MACRO order_lines() AS TABLE
  SELECT o, line, o * 8 + line AS i, uniform(1, scaled(200000), i, 202) AS part, uniform(1, 50, i, 203) AS quantity,
    quantity * retail_cents(part) AS cents, uniform(0, 10, i, 204) AS discount, uniform(0, 8, i, 205) AS tax,
    order_date(o) + uniform(1, 121, i, 206)::INT AS shipped
  FROM (SELECT o, unnest(range(1, uniform(2, 8, o, 201))) AS line FROM range(scaled(1500000)) t(o));
