# Metrics with every option, which the schema file must keep.
class CreateLaps < ActiveRecord::Migration[6.1]
  def change
    create_table :laps do |t|
      t.decimal :seconds, precision: 8, scale: 3
      t.text :track, :car
      t.boolean :banned
      t.datetime :driven_at
    end
    up_only do
      execute <<~SQL
        SELECT approx_rank_track('it''s "fast"', 'laps', 'id', 'seconds', ascending => true,
          board_column => 'track', exclude_column => 'banned', top_size => 5, low_max => NULL,
          public_read => true);
        SELECT approx_rank_track('cars', 'laps', 'id', 'seconds', tie_break_column => 'driven_at',
          exact => true, board_columns => '{track,car}');
        SELECT approx_rank_define('clean', $$
          SELECT id, dense_rank() OVER (ORDER BY seconds, driven_at DESC) FROM laps
          WHERE NOT banned AND car <> 'kart' ORDER BY 2, id DESC $$);
      SQL
    end
  end
end
