# 5,001 processes and over 100,000 events. One process, `tee`, tries to write to the path in $1.
for group in $(seq 50); do
  (
    item=1
    while [ $item -le 99 ]; do
      if [ $group-$item = 40-50 ]; then
        tee "$1" </dev/null
      elif [ $group-$item != 1-1 ]; then
        files=
        for name in a b c d e f g h i j k l m n o p q r; do files="$files data/$group/$item/$name"; done
        cat $files
      fi
      item=$((item + 1))
    done
  ) 2>/dev/null
done
exit 0
