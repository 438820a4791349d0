"use strict";

const { Client } = require("pg");

const USAGE =
  "Usage: leaderboard.js WEEK (submit PLAYER POINTS | rank PLAYER | top | around PLAYER | end)";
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
    const sql = `SELECT rank, entries FROM scores, approx_rank_detail($1, points, week)
                 WHERE week = $2 AND player = $3`;
    return this.query(sql, METRIC, this.week, player);
  }

  top(count = 10, skip = 0) {
    const sql = "SELECT rank, id, score FROM approx_rank_top($1, $2, $3, $4)";
    return this.query(sql, METRIC, count, skip, this.week);
  }

  around(player, eachSide = 2) {
    const sql = "SELECT rank, id, score FROM approx_rank_around($1, $2, $3, $4)";
    return this.query(sql, METRIC, player, eachSide, this.week);
  }

  end() {
    const sql = "SELECT approx_rank_finalize($1, $2, board => $3)";
    return this.query(sql, METRIC, `results_${this.week}`, this.week);
  }
}

function run(board, [command, player, points]) {
  // A Number would round a score above 2^53.
  if (command === "submit" && points) return board.submit(player, BigInt(points));
  if (command === "rank" && player) return board.rank(player);
  if (command === "top") return board.top();
  if (command === "around" && player) return board.around(player);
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
