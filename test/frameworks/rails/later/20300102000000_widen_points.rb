class WidenPoints < ActiveRecord::Migration[6.1]
  def up
    change_column :scores, :points, :bigint
  end

  def down
    change_column :scores, :points, :integer
  end
end
