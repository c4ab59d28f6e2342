;;; Binary trees of several heights are built, walked and dropped, beside a forest that stays. Nearly all dies
;;; young.

(define (grow height)
  (if (= height 0)
      '()
      (cons (grow (- height 1)) (grow (- height 1)))))

(define (size tree)
  (if (null? tree)
      0
      (+ 1 (size (car tree)) (size (cdr tree)))))

(define forest (map (lambda (i) (grow 14)) (iota (scaled 100))))

(do ((height 4 (+ height 4))) ((> height 16))
  (let ((rounds (scaled (expt 2 (- 21 height)))))
    (do ((i 0 (+ i 1)) (nodes 0 (+ nodes (size (grow height)))))
        ((= i rounds) (print rounds " trees of height " height " had " nodes " nodes")))))

(print "the forest has " (apply + (map size forest)) " nodes")
