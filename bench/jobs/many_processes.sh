# 5,001 processes, a tenth of which exec, and over 100,000 events. One, `tee`, tries to write to the path in $1.
for group in $(seq 50); do
  (
    item=1
    while [ $item -le 99 ]; do
      files=
      for name in a b c d e f g h i j k l m n o p q r s; do files="$files data-$group-$item-$name"; done
      case $group-$item in
        1-1) ;;
        40-50) tee "$1" </dev/null ;;
        *9) cat $files ;;
        *) (for file in $files; do true <$file; done) ;;
      esac
      item=$((item + 1))
    done
  ) 2>/dev/null
done
exit 0
