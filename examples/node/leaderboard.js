"use strict";

const { Client } = require("pg");

const USAGE =
  "Usage: leaderboard.js WEEK (submit PLAYER POINTS | rank PLAYER | page N | around PLAYER | end)";
const METRIC = "weekly";

/** One week's board. */
class Leaderboard {
  constructor(client, week) {
    this.client = client;
    this.week = week;
  }

  async query(text, ...values) {
    return (await this.client.query({ text, values, rowMode: "array" })).rows;
  }

  /** Keeps the player's best score, and returns the rank of this one. */
  async submit(player, points) {
    await this.client.query(
      `INSERT INTO scores (week, player, points) VALUES ($1, $2, $3)
       ON CONFLICT (week, player) DO UPDATE SET points = excluded.points
       WHERE scores.points < excluded.points`,
      [this.week, player, points],
    );
    return this.query("SELECT approx_rank($1, $2, $3)", METRIC, points, this.week);
  }

  rank(player) {
    const sql = "SELECT approx_rank_of($1, $2, $3), approx_rank_count($1, $3)";
    return this.query(sql, METRIC, player, this.week);
  }

  page(number, size = 10) {
    const sql = "SELECT place, rank, id, score FROM approx_rank_page($1, $2, $3, $4)";
    return this.query(sql, METRIC, size, (number - 1) * size + 1, this.week);
  }

  around(player, size = 5) {
    const sql = "SELECT place, rank, id, score FROM approx_rank_page_around($1, $2, $3, $4)";
    return this.query(sql, METRIC, player, size, this.week);
  }

  end() {
    const sql = `SELECT approx_rank_finalize($1, 'results', board => $2,
                                             wait => true, append => true)`;
    return this.query(sql, METRIC, this.week);
  }
}

function run(board, [command, argument, points]) {
  // A Number would round a score above 2^53.
  if (command === "submit" && points) return board.submit(argument, BigInt(points));
  if (command === "rank" && argument) return board.rank(argument);
  if (command === "page" && argument) return board.page(Number(argument));
  if (command === "around" && argument) return board.around(argument);
  if (command === "end") return board.end();
  throw new Error(USAGE);
}

async function main([week, ...command]) {
  if (!/^\d+$/.test(week)) throw new Error(USAGE);
  const client = new Client();
  await client.connect();
  try {
    for (const row of await run(new Leaderboard(client, Number(week)), command)) {
      console.log(row.join(" "));
    }
  } finally {
    await client.end();
  }
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
